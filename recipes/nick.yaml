description: The local threshold NICK, for pale pages.
foreground: dark
selector: nick
