"""One model of each kind that is small enough to enumerate."""

MIXED = """mixed m %s { [a b c]
  lag 1 = 2 { a:{a=1|b=3} b:{c=2|a=1} :{a=2|b=1|c=1} }
  lag 3 = 1 { a:{c=1} -a:{a=1|b=4} }
}"""
HMM = """hmm h { [a b c] :{x=3|y=1} x:{x=4|y=1} y:{x=1|y=2|z=1} z:{x=1}
  x -> {a=5|b=1}  y -> {a=1|b=2|c=3}  z -> {c=1}
}"""
DUET = """factorial duet {
  part top { [a b]
    from top = 2 { a:{a=1|b=3} b:{a=1} }
    from low = 3 { p:{a=9|b=1} q:{b=1} }
  }
  part low { [p q]
    from low = 3 { p:{p=4|q=1} q:{p=1|q=3} }
    from top lag 2 = 1 { a:{q=1} b:{p=1} }
  }
}"""
COUPLED = """factorial coupled {
  part top { [a b] states [lo hi]
    from top = 3 { lo:{lo=9|hi=1} hi:{lo=1|hi=4} }
    from low = 2 { on:{hi=1} off:{lo=1} }
    emit top = 2 { lo:{a=9|b=1} hi:{a=1|b=4} }
    emit low = 1 { on:{b=1} off:{a=1} }
  }
  part low { [p q] states [on off]
    from low = 1 { on:{on=5|off=1} off:{on=1|off=3} }
    emit low = 3 { on:{p=1} off:{q=1} }
    emit top = 1 { *:{p=1|q=1} }
  }
}"""
