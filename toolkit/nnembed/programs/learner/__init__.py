"""Declares the kind of program that learns at the kit's own buttons, with one unit for each output."""

from nnembed.core.registry import InModule
from nnembed.programs.gates import Gates


class Learner(Gates):
    """Runs a learning rule on the chip. At any moment it is a kit of gates, and has their capabilities."""

    name, title = "learner", "a learning unit (--on-chip)"
    also_runs = ("gates",)
    learning = InModule("learn:LearnerLearning")
    planner = InModule("plan:LearnerPlanner")
    checker = InModule("checks:LearnerChecker")
    memory = InModule("memory:LearnerMemory")
    lessons = InModule("memory:LearnerLessons")
    course = InModule("course:LearnerCourse")
    exporter = None  # An export would not learn.


PROVIDES = (Learner(),)
