"""The embedded service: Postgres, Temporal, a worker and the web server."""
