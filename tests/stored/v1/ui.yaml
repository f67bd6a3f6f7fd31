version: 1
language: zh
theme: light
bell: false
desktop: false
notify: notify-send {title} {message}
keys:
  everywhere:
    help: "? f1"
  run:
    pause: ctrl+p
