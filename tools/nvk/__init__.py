"""What sass-compile must know of a shader and of Mesa's NVK driver to write its job."""
