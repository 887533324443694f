"""The node-graph compiler: from a Blender node tree to closures and the GLSL that feeds them."""
