"""What `linernotes` offers its users: pipelines, models, and the functions that run them."""
