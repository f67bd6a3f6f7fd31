STATE = 'fine'
