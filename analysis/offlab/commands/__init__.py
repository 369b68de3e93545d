"""One module for each command, named after it. Those that begin with _ hold what they share.

A module's docstring is the command's help. It defines `configure(parser)`, which adds the
arguments, and `main(args)`, which returns the exit status. cli.py lists each command under its job.
"""
