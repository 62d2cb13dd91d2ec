"""The parts that pictures are made of, for --plot and the lab sheet."""
