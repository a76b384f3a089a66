"""Each kind of job, killed with SIGKILL and run again, beside an unbroken run."""
