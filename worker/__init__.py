"""The worker process: connections, queues and schedules."""
