"""The record of tasks and steps, through which nothing is lost and nothing is done twice."""
