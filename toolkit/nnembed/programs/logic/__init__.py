"""What gates and machines share: the judge of other people's programs. Gates are a machine with one state."""
