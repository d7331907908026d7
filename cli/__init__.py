"""The `linsep` command. Commands import what they need as they run, so that help is instant."""
