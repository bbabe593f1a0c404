"""Trial-by-trial learners, and the tracker that estimates what they believe."""
