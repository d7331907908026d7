"""One module for each resource. The application registers the `blueprint` of each."""
