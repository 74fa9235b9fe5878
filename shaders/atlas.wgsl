// Samples a texture that asks for no mipmaps, as atlases do so that their tiles don't bleed into
// each other. Many exporters ask it for every texture, which would then shimmer. So mipmaps are used
// as far as they keep within the tile, whose centre and half size each vertex has.

// How many texels a bilinear filter reaches: in the image, with a margin for rounding, and in a
// mipmap, whose texels may straddle the tile's edge.
const IMAGE_REACH = 0.52;
const MIPMAP_REACH = 1.5;
// The rim of a tile that a mipmap may smear, as a share of half its size.
const MAX_RIM = 0.125;

// The texel at `uv`, which is in the mesh's own UVs. A pixel that a triangle only grazes is shaded at
// its middle, where those have run on into the next tile, so they are clamped even without mipmaps.
fn sample_atlas(
    slot: u32,
    map: texture_2d<f32>,
    map_sampler: sampler,
    uv: vec2f,
    tile: vec4f,
) -> vec4f {
    let scale = abs(material.uv_rows[2 * slot].xy) + abs(material.uv_rows[2 * slot + 1].xy);
    let texels = scale * vec2f(textureDimensions(map));
    // Along an axis on which the tile is the whole image or more, nothing is beside it.
    let half_size = select(tile.zw, vec2f(1e9), tile.zw * max(scale, vec2f(0.5)) > vec2f(0.499));
    let footprint = sqrt(length(dpdx(uv) * texels) * length(dpdy(uv) * texels));
    let rim = MAX_RIM * min(half_size.x * texels.x, half_size.y * texels.y);
    let mip = floor(log2(max(min(1.5 * footprint, rim / MIPMAP_REACH), 1.0)));
    let reach = select(IMAGE_REACH, MIPMAP_REACH * exp2(mip), mip > 0.0);
    let limit = max(half_size - reach / texels, vec2f(0.0));
    let in_tile = clamp(uv, tile.xy - limit, tile.xy + limit);
    let whole = textureSample(map, map_sampler, transformed_uv(slot, uv.xyxy));
    let tiled = textureSampleLevel(map, map_sampler, transformed_uv(slot, in_tile.xyxy), mip);
    return select(tiled, whole, all(half_size == vec2f(1e9)));
}
