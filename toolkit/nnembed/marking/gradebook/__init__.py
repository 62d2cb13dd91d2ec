"""Fills in a copy of a course system's grade book: Canvas's export, or Moodle's grading worksheet."""
