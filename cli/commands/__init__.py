"""One module for each group of commands. The entry point adds the `app` of each."""
