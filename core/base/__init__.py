"""What every layer uses: errors, strict values, a job's context, and users' documents."""
