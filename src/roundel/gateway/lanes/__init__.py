"""Who does a piece of work: a task in this process, or a worker in a cluster."""
