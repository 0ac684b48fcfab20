"""What views are made of. It knows no subject, and not the controller."""
