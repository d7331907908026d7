"""Assignments, submissions and grades. They outlive the jobs that compute them."""
