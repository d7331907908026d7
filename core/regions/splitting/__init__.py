"""Lists regions, each with an exact interior point, by splitting cones."""
