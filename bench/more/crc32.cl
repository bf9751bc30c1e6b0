// The CRC of short messages, stored word by word, through a table of nibbles.
// @global 65536
// @local 128
// @in uint 16*65536 random 0 4294967296
// @out uint 65536
// @scalar int 16
__constant uint nibbles[16] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4,
                               0x4db26158, 0x5005713c, 0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
                               0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};

__kernel void crc32(__global const uint *words, __global uint *sums, int length)
{
    uint crc = ~0u;
    for (int i = 0; i < length; i++) {
        crc ^= words[i * get_global_size(0) + get_global_id(0)];
        for (int step = 0; step < 8; step++)
            crc = nibbles[crc & 15] ^ crc >> 4;
    }
    sums[get_global_id(0)] = ~crc;
}
