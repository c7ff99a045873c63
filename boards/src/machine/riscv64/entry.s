# Every hart enters here, with paging off: a0 is its id, and for the first one a1 is the device tree.
.pushsection .text.entry, "ax"
.option push
.option arch, +a, +d
.option norelax
.globl kernel_start, kernel_header
kernel_start:
    # The Linux Image header, for U-Boot's booti.
    .option push
    .option norvc
    j enter
    .option pop
    .word 0
    .quad 0x200000                      # where to load us, from the start of RAM
    .word kernel_end - kernel_start, 0
    .quad 0                             # little-endian
    .word 2, 0                          # header version
    .quad 0
    .ascii "RISCV\0\0\0RSC\x05"
    .word 0

    .org {HEADER_OFFSET}
kernel_header:
    .word kernel_code_end - kernel_start, kernel_end - kernel_start
    .org {HEADER_OFFSET} + {HEADER_BYTES}

enter:
    csrw sie, zero
    csrw sstatus, zero
    li t0, 1 << 13                      # floating point on
    csrs sstatus, t0
    csrw fcsr, zero

    # The first to arrive boots. Older firmware sends every hart here at once.
    lla t0, is_booting
    li t1, 1
    amoswap.w t1, t1, (t0)
    bnez t1, other_hart

    # Packed relative relocations: an even word is a place, and an odd one is a bitmap of the 63 places that follow.
    lla t0, kernel_start
    li t1, {LINK_ADDRESS}
    sub t0, t0, t1
    lla t1, kernel_relocations
    lla t2, kernel_relocations_end
    j 5f
1:  ld t3, 0(t1)
    addi t1, t1, 8
    andi t6, t3, 1
    bnez t6, 2f
    add t4, t3, t0                      # the place before the next bitmap's first
    mv t5, t4
    li t3, 1
    j 3f
2:  mv t5, t4
    addi t4, t4, 63 * 8
    j 4f
3:  ld t6, 0(t5)
    add t6, t6, t0
    sd t6, 0(t5)
4:  addi t5, t5, 8
    srli t3, t3, 1
    andi t6, t3, 1
    bnez t6, 3b
    bnez t3, 4b
5:  bltu t1, t2, 1b

    lla t1, kernel_bss
    lla t2, kernel_bss_end
1:  sd zero, 0(t1)
    sd zero, 8(t1)
    addi t1, t1, 16
    bltu t1, t2, 1b

    li tp, 0
    lla sp, {FIRST_STACK}
    li t0, {FIRST_STACK_BYTES}
    add sp, sp, t0
    tail {first_hart}

other_hart:
    lla t0, {NEXT_CORE}
1:  lw t1, (t0)
    beqz t1, 1b
    li t1, 1
    amoadd.w.aqrl tp, t1, (t0)
    li t1, {MAX_CORES}
    bgeu tp, t1, 2f
    li t0, {OTHER_STACK_BYTES}
    mul t0, t0, tp
    lla t1, {OTHER_STACKS}
    ld sp, (t1)
    add sp, sp, t0
    tail {other_hart}
2:  wfi
    j 2b

# Interrupts are never taken, so every trap is fatal. sscratch holds the top of this hart's trap stack.
.balign 4
.globl trap_entry
trap_entry:
    csrr sp, sscratch
    csrr a0, scause
    csrr a1, sepc
    csrr a2, stval
    tail {trap}
.option pop
.popsection

.pushsection .data
.balign 4
is_booting: .word 0
.popsection
