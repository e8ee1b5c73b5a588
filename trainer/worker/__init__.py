"""Take work from the queues: train in a child process, deliver webhooks, and keep house."""
