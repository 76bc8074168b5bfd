"""The F3 inspector, on Dear ImGui. Nothing of ImGui is imported until it is first opened."""
