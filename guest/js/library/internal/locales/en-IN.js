// Unicode CLDR data, written by build-support/record_locales.js.
module.exports = `parent=en-GB
grouping=1|2
USD=$
short kilometer-per-hour=# kph
narrow kilometer-per-hour=#kph
compact short=3|#K;3|#K;5|#L;5|#L;7|#Cr;7|#Cr;7|#Cr;10|#KCr;10|#KCr;12|#LCr;12|#LCr;12|#LCr
compact long=3|# thousand;3|# thousand;5|#\u{202f}lakh;5|#\u{202f}lakh;7|#\u{202f}crore;7|#\u{202f}crore;7|#\u{202f}crore;7|#\u{202f}crore;7|#\u{202f}crore;12|#\u{202f}lakh\u{202f}crore;12|#\u{202f}lakh\u{202f}crore;12|#\u{202f}lakh\u{202f}crore
conjunction narrow=, |, |, |, and\u{20}
dates=00010203040506070408090a0b0c0d0e0f0g0h0i0j0k0l0m0k0n0o0p0q0r0s0t0u0v0w0x0y0z101112121312121415161718191a1b1c1d1e1f1g1h1i1g1j1k1l1m1n1o1p1q1r1s1t1u1v1w1x1y1y1z1y1y202122232425262728292a2b2c2d2e2c2f2g2h2i2j2k2l2m2n2o2p
glues=2q2r2r2r2r2r2r2r2r2s2s2s2r2r2r2r2r2r2r2r2r2r2r2r2r2r2r2s2s2s2r2r2r2r2r2r2r2r2r2r2r2r2r2r2r2s2s2s2r2r2r2r2r2r2r2r2r2r2r2r2r2r2r2s2s2s2r2r2r2r2r2r2r2r2r2r2r2r2r2r2r2s2s2s2r2r2r2r2r2r2r2r2r2r2r2r2r2r2r2s2s2s2r2r2r2r2r2r
times=002t2t2u2v2v2u2v2v2w2x2x2y2z2z2y2z2z3031313233333233333435353637373637373839393a3b3b3a3b3b3c3d3d3e3f3f3e3f3f002t2t2u2v2v2u2v2v3g3h3h3i3j3j3i3j3j3g3k3h3i3j3j3i3j3j3435353637373637373l3m3m3n3o3o3n3o3o3l3m3m3n3o3o3n3o3o
dateStyles=2i0q0t3p
styleGlues=2s2s2r2r
timeStyles=3b3b2z2y3o3o3j3i
cycles=h12|h12
patterns=|%d1|%d2|%M0|%d2/%M1|%d2/%M0|%M1|%d1/%M1|%M2|%d1 %M2|%d2 %M2|%M3|%d1 %M3|%d2 %M3|%M4|%d1 %M4|%d2 %M4|%y4|%y4 (day: %d1)|%y4 (day: %d2)|%M1/%y4|%d1/%M0/%y4|%d2/%M0/%y4|%d1/%M1/%y4|%d2/%M1/%y4|%M2 %y4|%d1 %M2 %y4|%d2 %M2 %y4|%M3 %y4|%d1 %M3 %y4|%d2 %M3 %y4|%M4 %y4|%d1 %M4 %y4|%d2 %M4 %y4|%W5|%W5 %d1|%W5 %d2|%M0 %W5|%W5, %d2/%M1|%W5 (month: %M1)|%W5 (month: %M2)|%W5, %d1 %M2|%W5, %d2 %M2|%M3 %W5|%W5, %d1 %M3|%W5, %d2 %M3|%W5 (month: %M4)|%W5, %d1 %M4|%W5, %d2 %M4|%y4 %W5|%W5 %d1 %y4|%W5 %d2 %y4|%M1/%y4 %W5|%W5, %d1/%M0/%y4|%W5, %d2/%M0/%y4|%W5, %d1/%M1/%y4|%W5, %d2/%M1/%y4|%M2 %y4 %W5|%W5, %d1 %M2 %y4|%W5, %d2 %M2 %y4|%M3 %y4 %W5|%W5, %d1 %M3, %y4|%W5, %d2 %M3, %y4|%M4 %y4 %W5|%W5, %d1 %M4, %y4|%W5, %d2 %M4, %y4|%W6|%W6 %d1|%W6 %d2|%M0 %W6|%W6, %d2/%M1|%M1 %W6|%M2 %W6|%W6, %d1 %M2|%W6, %d2 %M2|%M3 %W6|%W6, %d1 %M3|%W6, %d2 %M3|%W6 (month: %M4)|%W6, %d1 %M4|%W6, %d2 %M4|%y4 %W6|%W6 %d1 %y4|%W6 %d2 %y4|%M1/%y4 %W6|%W6, %d1/%M0/%y4|%W6, %d2/%M0/%y4|%W6, %d1/%M1/%y4|%W6, %d2/%M1/%y4|%M2 %y4 %W6|%W6, %d1 %M2 %y4|%W6, %d2 %M2 %y4|%M3 %y4 %W6|%W6, %d1 %M3 %y4|%W6, %d2 %M3 %y4|%M4 %y4 %W6|%W6, %d1 %M4 %y4|%W6, %d2 %M4 %y4|%T0|%D0, %T0|%D0 at %T0|%s1|%m1|%m2:%s2|%h1\u{202f}%P7|%h1\u{202f}%P7 (second: %s1)|%h1:%m2\u{202f}%P7|%h1:%m2:%s2\u{202f}%P7|%h2\u{202f}%P7|%h2\u{202f}%P7 (second: %s1)|%h2:%m2\u{202f}%P7|%h2:%m2:%s2\u{202f}%P7|%z0|%s1 %z0|%m1 %z0|%m2:%s2 %z0|%h1\u{202f}%P7 %z0|%h1\u{202f}%P7 %z0 (second: %s1)|%h1:%m2\u{202f}%P7 %z0|%h1:%m2:%s2\u{202f}%P7 %z0|%h2\u{202f}%P7 %z0|%h2\u{202f}%P7 %z0 (second: %s1)|%h2:%m2\u{202f}%P7 %z0|%h2:%m2:%s2\u{202f}%P7 %z0|%h2|%h2 (second: %s1)|%h2:%m2|%h2:%m2:%s2|%s1 (hour: %h2)|%h2 %z0|%h2 %z0 (second: %s1)|%h2:%m2 %z0|%h2:%m2:%s2 %z0|%d2/%M1/%y2
Central European Standard Time=
Eastern European Standard Time=
Eastern European Summer Time=
Central European Summer Time=
India Standard Time=IST
Western European Standard Time=
Western European Summer Time=
British Summer Time=`;
