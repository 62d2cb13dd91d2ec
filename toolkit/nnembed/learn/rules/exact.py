"""The rule `exact`, which does not learn, but searches for the smallest network that is always right."""

from nnembed.learn.rule import Rule
from nnembed.learn.synth.search import smallest_network

PROVIDES = (Rule("exact", "The search", ("seed", "effort", "max_weight", "max_fan_in"), smallest_network),)
