"""Learning platforms that reach linsep by LTI 1.3, with their courses, people and scores."""
