"""What the containers of docker-compose.yml run. `make stack` and the tests run the same code."""
