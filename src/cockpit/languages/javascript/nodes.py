"""Types of node that several readers of JavaScript ask for."""

TEXTS = ("string", "template_string")
LAMBDAS = ("arrow_function", "function_expression", "generator_function")
LOOPS = ("while_statement", "do_statement", "for_statement", "for_in_statement")
VARIABLES = ("lexical_declaration", "variable_declaration")
