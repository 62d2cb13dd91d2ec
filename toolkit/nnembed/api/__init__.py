"""The operations that users call, each a walk through the stages."""
