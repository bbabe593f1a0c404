"""The columns of the samples and of the trials, in the stream and in the exports."""

from ...config.fields import FIELD_KEYS

SAMPLE_COLUMNS = (
    *("tick", "t_s", "trial", "phase", "x_m", "y_m", "vx_m_s", "vy_m_s", "gain_n_s_m"),
    *("field_x_n", "field_y_n", "fx_n", "fy_n", "late_us", "missed", "limit"),
    *("delivered_x_n", "delivered_y_n"),
)
TRIAL_COLUMNS = (
    *("participant", "block", "trial", "attempt", "gain_n_s_m", "delivered_gain_n_s_m"),
    *("cursor_shift_m", "field", *(key for key in FIELD_KEYS if key != "gain_n_s_m")),
    *("feedback", "rotation_deg", "clamp_deg", "catch", "planned_trial"),
    *("start_x_m", "start_y_m", "target_x_m", "target_y_m", "outcome", "pauses", "limited"),
    *("reach_error_m", "hand_deg", "reach_extent_m", "peak_speed_m_s", "speed"),
    *("adaptation_index", "reference_gain_n_s_m", "adapted_share", "cursor_age_s"),
    *("visual_bias_m", "visual_bias_y_m", "proprio_bias_m", "proprio_bias_y_m"),
    *("visual_target_x_m", "visual_target_y_m", "visual_fingertip_x_m", "visual_fingertip_y_m"),
    *("proprio_hand_x_m", "proprio_hand_y_m", "proprio_fingertip_x_m", "proprio_fingertip_y_m"),
    *("r_v_m", "r_p_m", "r_y_m", "r_v_sd_m", "r_p_sd_m", "r_y_sd_m", "source"),
)
JUDGEMENT_COLUMNS = (  # which only the perception tasks have
    *("task", "phase", "sitting", "reliability", "staircase", "level_m", "standard_m"),
    *("stimulus_1_m", "stimulus_2_m", "delta_1_m", "delta_2_m"),
    *("response", "same", "estimate_1_m", "estimate_2_m"),
)
