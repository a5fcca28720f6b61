"""Reading the topics of the teams' inputs."""
