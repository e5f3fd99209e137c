"""Strike running jobs with faults, and compare what they leave with what undisturbed runs leave."""
