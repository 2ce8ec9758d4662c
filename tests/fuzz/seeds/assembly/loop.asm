L0:
(W) mov (1|M0) r2.0<1>:d 0:w
L64:
    send.ugm (1|M0) r8 r4 null:0 // wr:1+0, rd:8; load_block2d
    send.ugm (1|M0) null r4 null:0 // wr:1+0, rd:0; load_block2d
    send.ugm (1|M0) null r4 r8:4 // store ss[a0.2]
    dpas.8x8 (16|M0) r20:f r20:f r8:hf r12.0:hf
(W&f0.0) jmpi L64
