STATE = 'mended'
