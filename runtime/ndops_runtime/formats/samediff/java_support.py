"""Which nodes Java ND4J cannot take."""

from ...core.op import Op, is_stock, overrides

# Where several Java classes share an op's hash, the alias that picks the right one.
CLASS_NAMES = {"zeros_as": "zeroslike"}
# Measured on ND4J 1.0.0-M2.1 by `make oracle`; the tests hold this list to the recording.
_NOT_IN_JAVA = """
BinaryMinimalRelativeError BinaryRelativeError RelativeError _mishderivative adabelief_updater
adjust_contrast alpha_dropout alpha_dropout_bp amax_pairwise amin_pairwise and_scalar apply_sgd
assign assign_bp avgpool2d_bp avgpool3dnew_bp axpy batched_gemm batched_gemm_bp broadcast_amax
broadcast_amin broadcast_equalto broadcast_greaterthan broadcast_greaterthanorequal
broadcast_lessthan broadcast_lessthanorequal broadcast_max broadcast_min broadcast_notequal
broadcastadd broadcastcopy broadcastdiv broadcastgradientargs broadcastmul broadcastrdiv
broadcastrsub broadcastsub car cbow cbow_inference choice clip_by_global_norm clipbyavgnorm_bp
clone_list compat_string_split conv2d_input_bp create_list create_view ctc_beam ctc_loss
ctc_loss_grad deconv3d_tf delete_list distribution_bernoulli distribution_binomial
distribution_binomial_ex distribution_gaussian distribution_lognormal distribution_truncated
distribution_uniform dot_product_attention_v2 dot_product_attention_v2_bp dropout dropout_bp
dropout_inverted dynamic_bidirectional_rnn dynamic_rnn eig eps eq_scalar expose fill_as
firas_sparse floormod_bp gather_list get_seed gruCell_bp gt_scalar gte_scalar identity_bp
leakyreluderivative linspace_random lstm lstmLayer lstmLayerCell lstmLayerCellBp lstmLayer_bp
lt_scalar lte_scalar max_pairwise maxpool2d_bp maxpool3dnew_bp min_max_datatype min_pairwise
minimum_bp mish mod_bp neq_scalar norm not old_assign order percentile pick_list pnormpool2d
pnormpool2d_bp pointwise_conv2d polygamma pow_pairwise probablistic_merge random_multinomial
read_list realdiv_bp reduce_variance remainder reshapeas resize_images reversemod reversemod_bp
scatter_list scatter_upd scatter_update set_seed set_shape size_list skipgram skipgram_inference
solve_ls split_list split_string sqrtm sru_bi sru_bi_bp sru_bp stack_list
static_bidirectional_rnn static_rnn tanderivative tear tensormmul_bp test_output_reshape
test_scalar tile_to_shape tile_to_shape_bp to_double to_float16 to_float32 to_int32 to_int64
to_uint32 to_uint64 unstack_list upsampling3d var write_list xw_plus_b_bp
matrix_determinant_bp
"""
NOT_IN_JAVA = frozenset(_NOT_IN_JAVA.split())


def trouble_with(op: Op, declared: Op) -> str:
    """What goes wrong with the node in Java, if anything."""
    if not is_stock(declared):
        return f"Java cannot load {op.op_name}, which is none of ND4J's ops"
    if overrides(op, "compute"):
        return f"Java will run the stock {op.op_name}, not {type(op).__name__}.compute"
    if declared.op_name in NOT_IN_JAVA:
        return f"Java ND4J 1.0.0-M2.1 cannot load or run {declared.op_name} from a file"
    return ""
