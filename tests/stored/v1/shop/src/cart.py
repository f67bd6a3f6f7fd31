STATE = "fine"
ORDERS = "list_orders()"
