"""The app. Pages show values and send actions; they hold no SQL, git or statistics.

A page is a plain object that draws lines and answers keys. The shell keeps a stack of them and
handles each key to its end before it takes the next, so keys typed ahead over a slow link land
where they were meant to. One Textual widget paints the lines that changed.
"""
