"""The views of each job kind: a module with `KINDS`, their names, and `views(job, inputs)`."""
