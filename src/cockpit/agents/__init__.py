"""One adapter per agent program, and the supervisor of every child process."""
