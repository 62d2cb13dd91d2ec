"""These sheets and this reader serve the tests of state tables and those of --kind."""

from pathlib import Path

import nnembed

EITHER = "from,load,to,full\n0,0,0,0\n0,1,1,0\n1,0,1,1\n1,1,0,1"

CODED = "state,code,k,next,y\nP,100,0,P,0\nP,100,1,Q,0\nQ,010,x,R,0\nR,001,x,P,1"


def read(text, name="sheet.txt", **options):
    Path(name).write_text(text, "utf-8")
    return nnembed.read(name, **options)
