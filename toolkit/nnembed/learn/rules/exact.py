"""No learning, but a search for the smallest network that is right on every row."""

from nnembed.learn.rule import Rule
from nnembed.learn.synth.search import smallest_network

PROVIDES = (Rule("exact", "The search", ("seed", "effort", "max_weight", "max_fan_in"), smallest_network),)
