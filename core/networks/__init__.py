"""Networks that are wired by hand: their description, evaluation, dynamics and construction."""
