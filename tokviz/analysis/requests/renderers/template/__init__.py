"""A tokenizer's own chat template. Start at `renderer.render`; `inputs`, `trials` and `jinja` run in a child."""
