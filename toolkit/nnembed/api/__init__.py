"""The functions that users call, and the types that they return. Each function calls the stages in turn."""
