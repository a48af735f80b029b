"""Times every command, the Python API and each screen, on small and large generated stores."""
