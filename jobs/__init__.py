"""One mrjob class for each phase. Every runner executes these same classes."""
