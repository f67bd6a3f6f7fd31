"""Types of node that several readers of JavaScript ask for."""

TEXTS = ("string", "template_string")
LAMBDAS = ("arrow_function", "function_expression", "generator_function")
